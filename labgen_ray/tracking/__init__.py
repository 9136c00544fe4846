"""From patches of masks to tracks and events. It knows no scene and no file."""
