"""Templates and wordings: finding them, putting them onto a model, and rendering them."""
