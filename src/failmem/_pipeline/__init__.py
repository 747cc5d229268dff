"""From an event to advice: sessions, and the choice of what to say."""
