"""The pipeline's stages: settings and input folders in, one folder out."""
