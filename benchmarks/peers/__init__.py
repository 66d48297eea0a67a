"""Other solvers, modelled as well as we know how. They share no code with freewidth."""
