"""Stated distributions."""
