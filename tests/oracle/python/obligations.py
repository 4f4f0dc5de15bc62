"""The obligations of evidence as z3 formulas, from their definitions and not from our code."""

import z3
from formulas import FUNCTIONS, largest, network, read, real


def unknowns(table, suffix=""):
    return {name: z3.Real(name + suffix) for name in table}


def within(table, values):
    def allows(domain, value):
        if isinstance(domain, dict):
            return z3.Or([value == real(mode) for mode in domain["values"]])
        return z3.And(real(domain[0]) <= value, value <= real(domain[1]))

    return z3.And([allows(domain, values[name]) for name, domain in table.items()])


class System:
    """A problem file's tables."""

    def __init__(self, problem):
        self.problem = problem
        self.states, self.inputs = problem["state"], problem.get("input", {})
        self.observed = problem.get("observed_inputs", [])
        self.notion = problem.get("notion", "initial-state")

    def member(self, name, values):
        sets = self.problem["sets"]
        if name in sets:
            return read(sets[name], values)
        return z3.Not(self.member("secret", values)) if name == "non_secret" else z3.BoolVal(True)

    def in_x(self, x):
        return z3.And(within(self.states, x), self.member("state", x))

    def in_w(self, x):
        return z3.And(self.in_x(x), self.member("window", x))

    def in_u(self, x, u):
        return z3.And(within(self.inputs, u), self.member("input", x | u))

    def step(self, x, u):
        return {name: read(text, x | u) for name, text in self.problem["dynamics"].items()}

    def gaps(self, x, decoy):
        outputs = self.problem["output"].items()
        return {name: FUNCTIONS["abs"](read(h, x) - read(h, decoy)) for name, h in outputs}

    def distance(self, x, decoy):
        """In the maximum norm."""
        return largest(*self.gaps(x, decoy).values())

    def close(self, x, decoy):
        delta, gaps = self.problem["delta"], self.gaps(x, decoy)
        if isinstance(delta, dict):
            return z3.And([gap <= real(delta[name]) for name, gap in gaps.items()])
        if self.problem.get("norm") == "max" or len(gaps) == 1:
            return self.distance(x, decoy) <= real(delta)
        return z3.Sum([gap * gap for gap in gaps.values()]) <= real(delta) * real(delta)


class Certificate:
    def __init__(self, system, evidence):
        self.system, self.evidence = system, evidence
        self.networks = {name: network(it) for name, it in evidence.get("networks", {}).items()}
        self.x, self.decoy = unknowns(system.states), unknowns(system.states, "_hat")
        self.step = z3.Real("step")

    def formula(self, text, x, decoy, step):
        hats = {f"{name}_hat": value for name, value in decoy.items()}
        return read(text, x | hats | self.networks | {"step": step})

    def inside(self, x, decoy, step):
        return self.formula(self.evidence["barrier"], x, decoy, step) <= 0

    def related(self, steps_to_come=0):
        system, horizon = self.system, self.system.problem.get("horizon")
        moments = [0] if horizon is None else range(horizon + 1 - steps_to_come)
        return z3.And(
            z3.Or([self.step == moment for moment in moments]),
            system.in_w(self.x),
            system.in_x(self.decoy),
            self.inside(self.x, self.decoy, self.step),
        )

    def claims(self):
        """Each obligation's premise and conclusion."""
        system, x, decoy = self.system, self.x, self.decoy
        starts = self.evidence["decoy_start"].items()
        p = {name: self.formula(text, x, {}, real(0)) for name, text in starts}
        start = [system.in_w(x), system.member("initial", x)]
        allowed = [system.in_x(p), system.member("initial", p)]
        claims = {}
        if system.notion == "initial-state":
            start.append(system.member("secret", x))
            allowed.append(system.member("non_secret", p))
        else:
            secret = z3.And(self.related(), system.member("secret", x))
            claims["secret-masked"] = (secret, system.member("non_secret", decoy))

        u = unknowns(system.inputs)
        inputs = self.evidence["decoy_input"].items()
        q = {name: self.formula(text, x | u, decoy, self.step) for name, text in inputs}
        after, decoy_after = system.step(x, u), system.step(decoy, q)
        moving = z3.And(self.related(steps_to_come=1), system.in_u(x, u), system.in_w(after))
        copies = [q[name] == u[name] for name in system.observed]
        return claims | {
            "start-allowed": (z3.And(start), z3.And(allowed)),
            "start-related": (z3.And(start), self.inside(x, p, real(0))),
            "outputs-close": (self.related(), system.close(x, decoy)),
            "input-allowed": (moving, z3.And(system.in_u(decoy, q), *copies)),
            "decoy-stays": (moving, system.in_x(decoy_after)),
            "step-related": (moving, self.inside(after, decoy_after, self.step + 1)),
        }

    def turning_point(self):
        """The distance that δ must cover, where it is taken, and whether it is maximised."""
        return self.system.distance(self.x, self.decoy), self.related(), True


class Witness:
    def __init__(self, system, evidence):
        self.system = system
        self.run = [{name: real(value) for name, value in evidence["start"].items()}]
        self.decoy = [unknowns(system.states, "@0")]
        is_run = [system.member("initial", self.run[0])]
        is_decoy = [system.member("initial", self.decoy[0])]
        for step, given in enumerate(evidence["inputs"]):
            u = {name: real(value) for name, value in given.items()}
            free = unknowns(system.inputs, f"@{step}") | {name: u[name] for name in system.observed}
            is_run.append(system.in_u(self.run[-1], u))
            is_decoy.append(system.in_u(self.decoy[-1], free))
            self.run.append(system.step(self.run[-1], u))
            self.decoy.append(system.step(self.decoy[-1], free))
        moment = 0 if system.notion == "initial-state" else -1
        is_run += [system.member("secret", self.run[moment]), *map(system.in_w, self.run)]
        is_run.append(len(evidence["inputs"]) <= system.problem.get("horizon", len(self.run)))
        is_decoy += [system.member("non_secret", self.decoy[moment]), *map(system.in_x, self.decoy)]
        self.is_run, self.is_decoy = z3.And(is_run), z3.And(is_decoy)

    def claims(self):
        close = z3.And(list(map(self.system.close, self.run, self.decoy)))
        return {"secret-run": (True, self.is_run), "no-decoy": (self.is_decoy, z3.Not(close))}

    def turning_point(self):
        return largest(*map(self.system.distance, self.run, self.decoy)), self.is_decoy, False
