"""The audit of a finished loop, for `verify=on`: its criteria, and the program that checks them."""
