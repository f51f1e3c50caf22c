"""What stands behind services/cloudcontrol.py: resource types, and their handlers."""
