"""Typed conversation: `jarvis chat` and `jarvis ask`."""
