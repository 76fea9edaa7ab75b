"""The results of `hdr check` in the forms that CI services show to a reviewer."""
