"""The evaluation as one self-contained HTML page: tables, and charts in inline SVG."""
