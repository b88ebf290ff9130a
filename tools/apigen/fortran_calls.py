"""The Fortran forms of the headers' functions.

Each call is a generic function over one private binding. Its specific functions convert strings,
fill in what is optional, and differ in the kinds of their integers.
"""

from __future__ import annotations

import itertools
import re
from dataclasses import dataclass, field, replace
from typing import Iterator

from .fortran_types import ADDRESS, Scalar, Sort, Types, Variable, constants
from .model import Function, HeaderError, Interface, Parameter, Type

CALLBACK = re.compile(r"typedef (?P<result>.+?) ?\(\*\w+\)\((?P<parameters>.*)\);")
FORWARD = re.compile(r"return (?P<name>gpu\w+)\([\w, ]*\);")
INTENTS = {"in": "intent(in)", "out": "intent(out)", "in,out": "intent(inout)"}
COUNT = re.compile(r"capacity|count|\w+Count")
LARGEST_IN_REGISTERS = 16  # Bytes. See LARGE_VALUE in the template.
REGISTER = Scalar(Sort.INTEGER, "c_int64_t", 8, 8)


@dataclass(frozen=True)
class Argument:
    """A parameter, with what its neighbours and its comment say about it."""

    variable: Variable
    direction: str = "in"
    is_array: bool = False
    optional: bool = False
    default: str | None = None
    measures: Argument | None = None  # The text or list of texts whose length this is.

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def is_text(self) -> bool:
        return self.variable.base.sort is Sort.CHARACTER and self.variable.pointers > 0

    @property
    def group(self) -> str | None:
        """Arguments of one group change their form together, which bounds the number of forms."""
        base = self.variable.base
        if base.sort is Sort.CALLBACK:
            return "procedure"
        if base.sort not in (Sort.INTEGER, Sort.ENUM) or self.is_array:
            return None
        if base.size == 8:
            # A default integer could not hold every size that comes back.
            return None if self.variable.pointers else "size" if self.name != "flags" else "option"
        return "option" if base.sort is Sort.ENUM or self.name == "flags" else "int"


@dataclass
class Passing:
    """How a specific function gets one argument to C and back."""

    dummy: str
    actual: str
    local: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)


def _argument(
    variable: Variable, parameter: Parameter, following: str, previous: Argument | None
) -> Argument:
    is_text = variable.base.sort is Sort.CHARACTER
    is_array = variable.pointers > is_text and (
        bool(COUNT.fullmatch(following))
        or (parameter.direction == "in" and variable.base.sort is not Sort.STRUCT)
        or (parameter.direction == "in,out" and variable.base.sort is Sort.ADDRESS)
    )
    default = variable.whole.zero if parameter.default == "nullptr" else parameter.default
    may_be_null = "May be NULL" in parameter.text.words
    if may_be_null and not variable.pointers:
        default = variable.whole.zero
    measures = None
    if previous and previous.is_text and variable.whole.sort is Sort.INTEGER:
        if previous.is_array and COUNT.fullmatch(variable.name):
            measures, default = previous, f"size({previous.name}_c) - 1"
        elif previous.direction == "out" and previous.variable.pointers == 1:
            measures = previous
    optional = is_array or may_be_null or default is not None
    # C fills only a part of an array.
    direction = "in,out" if is_array and parameter.direction == "out" else parameter.direction
    return Argument(variable, direction, is_array, optional, default, measures)


def _is_small_struct(variable: Variable) -> bool:
    return variable.whole.sort is Sort.STRUCT and variable.whole.size <= LARGEST_IN_REGISTERS


def _fills_a_register(struct: Scalar, types: Types) -> bool:
    """Whether C passes it as it passes one integer of 64 bits."""
    sorts = {each.whole.sort for each in types.fields(types.interface.types[struct.name])}
    return struct.size == REGISTER.size and sorts <= {Sort.INTEGER, Sort.ENUM}


def _arguments(function: Function, types: Types) -> list[Argument]:
    variables = [types.variable(each.declaration, function.where) for each in function.parameters]
    # A count that C only writes says nothing of the room in what comes before it.
    following = [each.name if each.direction != "out" else "" for each in function.parameters[1:]]
    following.append("")
    arguments: list[Argument] = []
    for variable, parameter, name in zip(variables, function.parameters, following):
        if parameter.default and parameter.default.startswith("gpu"):
            parameter = replace(parameter, default=constants(types)[parameter.default][1])
        arguments.append(_argument(variable, parameter, name, arguments[-1] if arguments else None))
    for each in arguments:
        if _is_small_struct(each.variable) and not _fills_a_register(each.variable.base, types):
            raise HeaderError(function.where, f"for Fortran, {each.name} must be a pointer")
        is_buffer = each.is_text and each.direction != "in" and each.variable.pointers == 1
        if is_buffer and all(other.measures is not each for other in arguments):
            raise HeaderError(function.where, f"for Fortran, {each.name}'s length must follow it")
    return arguments


def _bound_dummy(argument: Argument) -> str:
    """An argument as C takes it."""
    variable = argument.variable
    if not variable.pointers:
        attribute = "LARGE_VALUE" if variable.base.size > LARGEST_IN_REGISTERS else "value"
        return f"{variable.base.spelling}, {attribute} :: {variable.name}"
    pointee = replace(variable, pointers=variable.pointers - 1).whole
    optional = ", optional" if argument.optional else ""
    shape = "(*)" if argument.is_array or pointee.sort is Sort.CHARACTER else ""
    return f"{pointee.spelling}, {INTENTS[argument.direction]}{optional} :: {variable.name}{shape}"


def _unwrapped(argument: Argument) -> Argument:
    """Not every compiler passes small structs by value as C does, so C gets what is in them."""
    if _is_small_struct(argument.variable):
        return replace(argument, variable=replace(argument.variable, base=REGISTER))
    if argument.variable.whole.sort is not Sort.HANDLE:
        return argument
    return replace(argument, variable=replace(argument.variable, base=ADDRESS))


def _dummy(argument: Argument, spelling: str, shape: str = "") -> str:
    intent = INTENTS[argument.direction if argument.variable.pointers else "in"]
    optional = ", optional" if argument.optional else ""
    return f"{spelling}, {intent}{optional} :: {argument.name}{shape}"


def _if_present(argument: Argument, statement: str) -> str:
    return f"if (present({argument.name})) {statement}" if argument.optional else statement


def _pass_text(argument: Argument) -> Passing:
    name, copy = argument.name, f"{argument.name}_c"
    passing = Passing(_dummy(argument, "character(*)", "(:)" if argument.is_array else ""), copy)
    if argument.is_array:
        passing.local = [
            f"type(c_ptr), allocatable :: {copy}(:)",
            f"character(:), allocatable, target :: {name}_text",
        ]
        passing.before = [f"call list_for_c({name}, {name}_text, {copy})"]
    elif argument.direction == "in":
        passing.local = [f"character(:), allocatable :: {copy}"]
        passing.before = [_if_present(argument, f"{copy} = trim({name}) // c_null_char")]
    else:
        if argument.variable.pointers == 1:
            passing.local = [f"character(kind=c_char) :: {copy}(len({name}) + 1)"]
            passing.before = [f"{copy} = c_null_char"]
        else:
            passing.local = [f"type(c_ptr) :: {copy}"]
        passing.after = [_if_present(argument, f"call copy_text({name}, {copy})")]
    return passing


def _pass_in_reference(argument: Argument, converted: bool) -> Passing:
    name, copy, base = argument.name, f"{argument.name}_c", argument.variable.base
    if not converted:
        pointee = replace(argument.variable, pointers=argument.variable.pointers - 1).whole
        return Passing(_dummy(argument, pointee.spelling, "(*)" if argument.is_array else ""), name)
    passing = Passing(_dummy(argument, "integer(c_int64_t)"), copy, [f"{base.spelling} :: {copy}"])
    if argument.direction != "out":
        passing.before = [_if_present(argument, f"{copy} = narrowed({name})")]
    passing.after = [_if_present(argument, f"{name} = {copy}")]
    return passing


def _pass_by_value(argument: Argument, converted: bool) -> Passing:
    name, copy, base = argument.name, f"{argument.name}_c", argument.variable.base
    if not converted and base.sort is Sort.CALLBACK:
        # By reference, gfortran would put c_funloc(f) where the loader cannot relocate it.
        passing = Passing(f"{base.spelling}, value :: {name}", name)
    elif base.sort is Sort.INTEGER and base.size == 2:
        # A literal must fit one of the forms, so neither has the kind that C has.
        kind = "c_int64_t" if converted else "c_int32_t"
        passing = Passing(_dummy(argument, f"integer({kind})"),
                          f"low_16_bits(int({name}, c_int64_t))")
    elif not converted:
        passing = Passing(_dummy(argument, base.spelling), name)
    elif base.sort is Sort.CALLBACK:
        passing = Passing(f"procedure({base.name}) :: {name}", f"c_funloc({name})")
    elif base.size == 8:
        passing = Passing(_dummy(argument, "integer(c_int32_t)"), f"int({name}, {base.name})")
    else:
        narrow = "narrowed_unsigned" if base.is_unsigned else "narrowed"
        passing = Passing(_dummy(argument, "integer(c_int64_t)"), f"{narrow}({name})")
    if argument.optional:
        passing.local = [f"{base.spelling} :: {copy}"]
        passing.before = [
            f"{copy} = int({argument.default}, {base.name})"
            if base.sort is Sort.INTEGER
            else f"{copy} = {argument.default}",
            _if_present(argument, f"{copy} = {passing.actual}"),
        ]
        passing.actual = copy
    if base.sort is Sort.HANDLE:
        passing.actual += "%ptr"
    if _is_small_struct(argument.variable):
        passing.actual = f"transfer({passing.actual}, 0_{REGISTER.name})"
    if argument.measures:
        # C must not go past the copy. It refuses the null pointer that ends a list.
        limit = f"size({argument.measures.name}_c, kind={base.name})"
        clamp = "min" if argument.measures.is_array else "with_terminator"
        passing.actual = f"{clamp}({passing.actual}, {limit})"
    return passing


def _pass(argument: Argument, converted: bool) -> Passing:
    if argument.is_text:
        return _pass_text(argument)
    if argument.variable.pointers:
        return _pass_in_reference(argument, converted)
    return _pass_by_value(argument, converted)


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _interface_body(name: str, binding: str, result: str, arguments: list[Argument]) -> list[str]:
    form = "function" if result else "subroutine"
    dummies = [_bound_dummy(each) for each in arguments] + [f"{result} :: {name}"] * bool(result)
    return [
        f"{form} {name}({', '.join(each.name for each in arguments)}) {binding}",
        *_indented(["import", *dummies]),
        f"end {form}",
    ]


class Call:
    def __init__(self, function: Function, types: Types) -> None:
        self.name = function.name
        self.arguments = _arguments(function, types)
        self.result = types.variable(f"{function.result} outcome", function.where)
        groups = list(dict.fromkeys(each.group for each in self.arguments if each.group))
        subsets = (itertools.combinations(groups, size) for size in range(len(groups) + 1))
        self.forms = {
            f"{self.name}_{number}": converted
            for number, converted in enumerate(itertools.chain(*subsets))
        }

    def binding(self) -> list[str]:
        label = f'bind(C, name="{self.name}")'
        arguments = [_unwrapped(each) for each in self.arguments]
        return _interface_body(f"{self.name}_c", label, self.result.whole.spelling, arguments)

    def generic(self, name: str) -> list[str]:
        members = f"    module procedure {', '.join(self.forms)}"
        return [f"public :: {name}", f"interface {name}", members, "end interface"]

    def specifics(self) -> Iterator[str]:
        for name, converted in self.forms.items():
            yield from self._specific(name, converted)

    def _specific(self, name: str, converted: tuple[str, ...]) -> list[str]:
        passings = []
        unseen = set(converted)
        for argument in self.arguments:
            if argument.group in unseen:
                # Or a call that leaves the whole group out would match two forms.
                unseen.remove(argument.group)
                argument = replace(argument, optional=False)
            passings.append(_pass(argument, argument.group in converted))
        call = f"{self.name}_c({', '.join(each.actual for each in passings)})"
        if self.result.base.sort is Sort.CHARACTER:
            result, statement = "character(:), allocatable", f"call take_text(outcome, {call})"
        else:
            result, statement = self.result.whole.spelling, f"outcome = {call}"
        body = [each.dummy for each in passings] + [f"{result} :: outcome"]
        body += [line for each in passings for line in each.local]
        body += [line for each in passings for line in each.before] + [statement]
        body += [line for each in passings for line in each.after]
        names = ", ".join(each.name for each in self.arguments)
        return [f"function {name}({names}) result(outcome)", *_indented(body), "end function"]


def callback(type_: Type, types: Types) -> list[str]:
    match = CALLBACK.fullmatch(type_.declaration)
    if not match:
        raise HeaderError(type_.where, f"cannot read {type_.name} for Fortran")
    declarations = [] if match["parameters"] == "void" else match["parameters"].split(",")
    arguments = [Argument(types.variable(each, type_.where), "in,out") for each in declarations]
    returned = match["result"]
    result = "" if returned == "void" else types.scalar(returned, type_.where).spelling
    return _interface_body(type_.name, "bind(C)", result, arguments)


def other_names(interface: Interface) -> dict[str, str]:
    """The inline functions that only call another, and which."""
    matches = {name: FORWARD.fullmatch(body) for name, body in interface.inline_functions.items()}
    return {name: match["name"] for name, match in matches.items() if match}
