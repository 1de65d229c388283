"""Reading tables and images, column roles, groups and the valid domain."""
