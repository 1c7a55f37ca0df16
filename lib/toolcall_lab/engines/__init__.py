"""Install and start servers, and obtain weights."""
