"""How well residents are told from strangers, on any labelled set of recordings."""
