"""How the emulator's files change moto."""


def patch(owner):
    """Replaces the owner's method or property of the same name. The patch gets moto's own as its first argument."""

    def install(correction):
        original = getattr(owner, correction.__name__, None)
        if isinstance(original, property):
            replacement = property(lambda self: correction(original.fget, self))
        else:
            replacement = lambda *args, **kwargs: correction(original, *args, **kwargs)
        setattr(owner, correction.__name__, replacement)

    return install


def is_true(value):
    return str(value).lower() == "true"


def timestamp(moment):
    """As EC2 writes a time. moto's own leaves out the milliseconds."""
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
