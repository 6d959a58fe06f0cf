"""Let the runs of a notebook share their solvers' results. A test's kernel runs this as it starts.

The suite runs a notebook in the build, under nbmake, with a parameter changed, and once more after
that. Every cell runs every time, but a solver works only once for the same arguments. The results
are kept in the folder BOOK_RESULTS, which starts empty.
The ledger's rows are kept there too, by whichever test or notebook first asks for one.
"""


def kept(name, compute, sound=lambda: True):
    """Return the result of this name, which is computed only if no process has done so.

    It is kept only if `sound()` holds once it has been computed.
    """
    import os
    import pickle
    from pathlib import Path

    file = Path(os.environ["BOOK_RESULTS"], name)
    if file.exists():
        return pickle.loads(file.read_bytes())
    result, draft = compute(), file.with_suffix(f".{os.getpid()}")
    if not sound():
        return result
    file.parent.mkdir(parents=True, exist_ok=True)
    draft.write_bytes(pickle.dumps(result, protocol=5))
    draft.replace(file)
    return result


def share_results(kept, replace=setattr):
    # Everything is local, or a notebook could use a name that it has forgotten to import.
    import dataclasses
    import functools
    import hashlib
    import inspect
    import io
    import opcode
    import pickle
    import types

    import numpy as np

    from lib import committee, hebbian, recycled
    from lib.papers import _page

    generators = np.random.Generator, np.random.RandomState, np.random.BitGenerator
    # A step that uses one of these names may read or do what its code does not show.
    impure = {"print", "open", "input", "eval", "exec", "globals", "getattr", "__import__"}
    impure |= {"default_rng", "RandomState", "Generator", "SeedSequence", "rvs"}
    impure |= {"load", "loadtxt", "fromfile", "save", "savez", "savetxt", "tofile"}

    def is_pure(module):
        packages = "builtins", "functools", "math", "numpy", "scipy", "lib"
        return module.split(".")[0] in packages and not module.startswith("numpy.random")

    def codes(code):
        """A function's code, and that of the functions inside it."""
        inner = [each for each in code.co_consts if isinstance(each, types.CodeType)]
        return [code, *(each for outer in inner for each in codes(outer))]

    class ValuesOnly(pickle.Pickler):
        """Refuses a generator, which a call moves on, and code that a notebook could redefine."""

        def reducer_override(self, value):
            code = isinstance(value, type | types.FunctionType)
            if isinstance(value, generators) or (code and value.__module__ == "__main__"):
                raise pickle.PicklingError
            return NotImplemented

    class WithCode(ValuesOnly):
        """Takes a notebook's function as its code and every value that the code can reach."""

        def reducer_override(self, value):
            if isinstance(value, types.CodeType):
                if impure & {*value.co_names} or opcode.opmap["IMPORT_NAME"] in value.co_code[::2]:
                    raise pickle.PicklingError
                # A cell's file has another name in each kernel.
                parts = "code consts names varnames freevars cellvars flags exceptiontable"
                parts += " argcount posonlyargcount kwonlyargcount"
                return tuple, ([getattr(value, f"co_{part}") for part in parts.split()],)
            if isinstance(value, types.FunctionType) and value.__module__ == "__main__":
                used = {name for code in codes(value.__code__) for name in code.co_names}
                reached = {n: value.__globals__[n] for n in sorted(used & value.__globals__.keys())}
                enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
                own = value.__name__, value.__defaults__, value.__kwdefaults__, vars(value)
                return tuple, ([value.__code__, reached, enclosed, own],)
            if isinstance(value, types.ModuleType):
                if not is_pure(value.__name__):
                    raise pickle.PicklingError
                return str, (value.__name__,)
            if callable(value) and not is_pure(getattr(value, "__module__", None) or "builtins"):
                raise pickle.PicklingError
            return super().reducer_override(value)

    def name_for(solver, call):
        """Return the name of this call's result, or None if the arguments do not decide it."""
        call.apply_defaults()
        arguments = dict(call.arguments)
        if not isinstance(arguments.get("rng", 0), int | np.integer):
            return None
        # Only a step may be a function. A caption may call a schedule, which a kept result loses.
        step, key = arguments.pop("step", None), io.BytesIO()
        values = solver.__module__, solver.__name__, arguments
        for pickler, part in (ValuesOnly(key), values), (WithCode(key), step):
            # Otherwise the bytes would depend on which equal values are the same object.
            pickler.fast = True
            try:
                pickler.dump(part)
            except (pickle.PicklingError, AttributeError, TypeError, ValueError, RecursionError):
                return None
        return hashlib.sha256(key.getvalue()).hexdigest()

    def global_generator():
        return pickle.dumps(np.random.get_state())  # noqa: NPY002

    def shared(solver):
        signature = inspect.signature(solver)

        @functools.wraps(solver)
        def solve(*arguments, **options):
            call = signature.bind(*arguments, **options)
            name, state = name_for(solver, call), global_generator()

            def left_no_trace():
                """A step that keeps a log or a memory of its own has to run every time."""
                return name_for(solver, call) == name and global_generator() == state

            compute = functools.partial(solver, *arguments, **options)
            return kept(name, compute, left_no_trace) if name else compute()

        return solve

    for module, names in [
        (committee, "integrate simulate optimal_schedule minimize_error eta_max residual_error"),
        (committee, "fixed_point ansatz_asymptotics spectrum simulate_step"),
        (hebbian, "simulate training_error field_density"),
        (recycled, "solve simulate train"),
    ]:
        for name in names.split():
            replace(module, name, shared(getattr(module, name)))

    asked = set()

    def shared_claims(paper, claims=_page.claims):
        """A kernel that asks again computes again, so a row that does not repeat still shows."""
        if paper in asked:
            return claims(paper)
        asked.add(paper)
        return [
            dataclasses.replace(c, check=c.check and functools.partial(kept, c.key, c.check))
            for c in claims(paper)
        ]

    replace(_page, "claims", shared_claims)


if __name__ == "__main__":
    import os
    import tempfile

    share_results(kept)
    # Nothing else is shared: a notebook must not find the files that another run has saved.
    os.chdir(tempfile.mkdtemp(dir=os.environ["BOOK_SESSION"]))
    del share_results, kept, os, tempfile
