"""Plain, frozen data. One `Report` feeds every output, and its JSON loads back."""
