"""Scripts that do the work of goldbin with other tools."""
