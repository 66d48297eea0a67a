"""Max-min: "can all distances exceed t?" is a clique question on the graph of pairs farther than t."""
