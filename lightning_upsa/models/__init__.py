"""Plain modules that hold weights and no other state, so that tasks can share them."""
