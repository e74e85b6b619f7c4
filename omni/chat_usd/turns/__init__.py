"""The behaviour tree that runs the turns. Knows no audio device."""
