"""How much of the experts' work the model can take over."""
