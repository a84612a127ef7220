"""Training: the stock recipe, and the three networks of the precise one."""
