"""The parts of `auto`: a Gaussian process over contexts and arms that picks its own kernel."""
