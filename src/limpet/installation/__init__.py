"""How this copy of Limpet was installed, and changing it. Start reading at `updating.py`.

Limpet is on no package index, where its name may be a stranger's. So an installer is always told where it is.
"""
