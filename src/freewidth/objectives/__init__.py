"""One folder for each objective, and the table that names them."""
