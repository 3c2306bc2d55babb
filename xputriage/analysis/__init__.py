"""Pure steps from results to causes."""
