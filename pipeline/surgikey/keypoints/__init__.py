"""From features in images to keypoints on the mesh."""
