"""Many simulations: a study becomes points, the engine runs them, and a table shows them."""
