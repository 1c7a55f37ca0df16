"""Figures for write-ups. Colour never carries meaning alone, and every estimate shows its interval and n."""
