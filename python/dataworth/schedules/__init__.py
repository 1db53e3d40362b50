"""Rules for what to order next, a file each, and the plan that is built around their answer."""
