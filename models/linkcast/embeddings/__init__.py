"""Node vectors: the table that stores them, the files that exchange them, and one technique a file."""
