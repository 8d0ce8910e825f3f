"""A clustering as text, tables, pictures and a report page."""
