"""Each project's conventions as data, and the node ids and commands that follow from them."""
