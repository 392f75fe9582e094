"""The checker, which finds what will crash or harm training. Scanner commands never import it."""
