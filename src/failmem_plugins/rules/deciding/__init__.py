"""Measuring a decider on a labelled suite. It is advisory: no hook ever comes here."""
