"""From flights to survey results: ground searched, items counted once, densities and the report."""
