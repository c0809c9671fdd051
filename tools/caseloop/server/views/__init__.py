"""The page's views. Each is a function from a `Visit` to a response, and `server/app.py` gives it a route."""
