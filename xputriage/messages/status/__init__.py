"""The status codes of drivers and operating systems, and how programs spell them."""
