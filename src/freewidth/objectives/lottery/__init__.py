"""A panel by lot: every selection that meets the quota is as good as any other."""
