"""An experiment as data: setups, cases and comparisons."""
