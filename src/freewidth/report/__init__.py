"""Terminal text, JSON, CSV, figures and HTML, each made from a record alone."""
