"""What builds on the core. The core never imports it."""
