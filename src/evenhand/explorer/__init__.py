"""A local server for one table, with a page for people and routes for programs."""
