"""Weight models: how heavy a link would be, with an 80% interval."""
