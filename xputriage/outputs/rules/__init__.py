"""Rules and explanations, for people and for programs."""
