"""The few names of `typing` that the agent hook's modules use, without importing it.

That import is an eighth of a call of the hook, which runs before each action of every agent.
"""

__all__ = ["TYPE_CHECKING", "Any", "NamedTuple", "TypeVar"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NamedTuple, TypeVar
else:
    from collections import namedtuple

    class _NamedTupleType(type):
        def __new__(cls, name, bases, body):
            if not bases:
                return super().__new__(cls, name, bases, body)
            fields = type(name, (), body).__annotations__
            made = namedtuple(name, fields, defaults=[body[f] for f in fields if f in body])
            for key in body.keys() - fields.keys() - {"__classdictcell__"}:
                setattr(made, key, body[key])
            return made

    class NamedTuple(metaclass=_NamedTupleType):
        pass

    Any = object

    def TypeVar(_name):
        return object
