/-!
# What a certificate implies

`ringfence verify` checks three facts about a world, a model and an invariant. They are the fields
of `Certificate` below. This file derives from them what a user wants to know: that every gate
passes, and that every deterministic planner plays the same on the model as on the world.

States, actions and outcomes are arbitrary types here. Equality of outcomes is that of a `bits`
certificate. A `reals` certificate gives `gate_passes_within`, and nothing about play.

Lean does not see the Go checker, the compiler or floating point.
-/

namespace Ringfence

/-- A transition ends the episode (`next = none`: it terminated or crashed) or goes on.
`shown` is all that can be observed of it: the state, the reward and the flags. -/
structure Outcome (State Shown : Type) where
  next : Option State
  shown : Shown

abbrev Program (State Action Shown : Type) := State → Action → Outcome State Shown

/-- `Action` holds the allowed actions only. -/
structure World (State Action Shown : Type) where
  start : State → Prop
  step : Program State Action Shown

variable {State Action Shown : Type}
variable {world : World State Action Shown} {model : Program State Action Shown} {steps : Nat}
variable {invariant : Nat → State → Prop}

/-- `Reachable world t s`: some start and some actions lead to `s` in `t` steps. -/
inductive Reachable (world : World State Action Shown) : Nat → State → Prop
  | start {s} : world.start s → Reachable world 0 s
  | step {t s s'} (a : Action) :
      Reachable world t s → (world.step s a).next = some s' → Reachable world (t + 1) s'

/-- The invariant holds on every start, and every action keeps it up to the last step. -/
structure Inductive (world : World State Action Shown) (steps : Nat)
    (invariant : Nat → State → Prop) : Prop where
  starts : ∀ s, world.start s → invariant 0 s
  keeps : ∀ t s a s', t + 1 < steps → invariant t s → (world.step s a).next = some s' →
    invariant (t + 1) s'

/-- What `ringfence verify` checks of a `bits` certificate. -/
structure Certificate (world : World State Action Shown) (model : Program State Action Shown)
    (steps : Nat) (invariant : Nat → State → Prop) : Prop extends Inductive world steps invariant where
  agrees : ∀ t s a, t < steps → invariant t s → model s a = world.step s a

theorem invariant_of_reachable (h : Inductive world steps invariant) {t : Nat} {s : State}
    (reached : Reachable world t s) (early : t < steps) : invariant t s := by
  induction reached with
  | start isStart => exact h.starts _ isStart
  | step a _ moves ih => exact h.keeps _ _ a _ early (ih (by omega)) moves

/-- The model equals the world on everything reachable. -/
theorem agrees_on_reachable (c : Certificate world model steps invariant) {t : Nat} {s : State}
    (reached : Reachable world t s) (early : t < steps) (a : Action) :
    model s a = world.step s a :=
  c.agrees t s a early (invariant_of_reachable c.toInductive reached early)

/-! ## Gates -/

/-- A gate rolls the world out under some actions, and asks `accepts` of each transition. -/
def Passes (accepts : Outcome State Shown → Outcome State Shown → Prop)
    (truth model : Program State Action Shown) : State → List Action → Prop
  | _, [] => True
  | s, a :: later => accepts (truth s a) (model s a) ∧
      ∀ s', (truth s a).next = some s' → Passes accepts truth model s' later

/-- If the model is acceptable on an inductive invariant, every rollout passes. -/
theorem gate_passes_within {accepts : Outcome State Shown → Outcome State Shown → Prop}
    (h : Inductive world steps invariant)
    (close : ∀ t s a, t < steps → invariant t s → accepts (world.step s a) (model s a))
    (actions : List Action) {t : Nat} {s : State} (reached : Reachable world t s)
    (short : t + actions.length ≤ steps) : Passes accepts world.step model s actions := by
  induction actions generalizing t s with
  | nil => trivial
  | cons a later ih =>
    rw [List.length_cons] at short
    exact ⟨close t s a (by omega) (invariant_of_reachable h reached (by omega)),
      fun s' moves => ih (.step a reached moves) (by omega)⟩

/-- Every gate passes: whatever its actions, its number of rollouts and its tolerance. -/
theorem gate_passes {accepts : Outcome State Shown → Outcome State Shown → Prop}
    (c : Certificate world model steps invariant) (tolerant : ∀ o, accepts o o)
    {s : State} (isStart : world.start s) (actions : List Action) (short : actions.length ≤ steps) :
    Passes accepts world.step model s actions :=
  gate_passes_within c.toInductive
    (fun t s a early holds => c.agrees t s a early holds ▸ tolerant _)
    actions (.start isStart) (by omega)

/-! ## Planners -/

/-- What a program shows when it imagines some actions from a state. -/
def imagine (program : Program State Action Shown) : State → List Action → List Shown
  | _, [] => []
  | s, a :: later => (program s a).shown ::
      match (program s a).next with
      | none => []
      | some s' => imagine program s' later

theorem imagine_eq (c : Certificate world model steps invariant) (actions : List Action)
    {t : Nat} {s : State} (reached : Reachable world t s) (short : t + actions.length ≤ steps) :
    imagine model s actions = imagine world.step s actions := by
  induction actions generalizing t s with
  | nil => rfl
  | cons a later ih =>
    rw [List.length_cons] at short
    simp only [imagine, agrees_on_reachable c reached (by omega) a]
    cases moves : (world.step s a).next with
    | none => rfl
    | some s' => exact congrArg _ (ih (.step a reached moves) (by omega))

/-- A deterministic planner is any function of its memory (which holds its random stream), the
state, and the answers to rollouts of at most `lookahead` actions from that state. It may choose
each rollout after seeing the others, as CEM does. -/
abbrev Planner (Memory State Action Shown : Type) (lookahead : Nat) :=
  Memory → State → ({actions : List Action // actions.length ≤ lookahead} → List Shown) →
    Action × Memory

/-- An episode in the world, by a planner that imagines with `belief`. -/
def play {Memory : Type} {lookahead : Nat} (planner : Planner Memory State Action Shown lookahead)
    (truth belief : Program State Action Shown) : Nat → Memory → State → List (Action × Shown)
  | 0, _, _ => []
  | left + 1, memory, s =>
    let choice := planner memory s fun actions => imagine belief s actions.val
    (choice.1, (truth s choice.1).shown) ::
      match (truth s choice.1).next with
      | none => []
      | some s' => play planner truth belief left choice.2 s'

/-- Planning on the model gives the same actions and rewards as planning on the world. -/
theorem plays_identically {Memory : Type} {lookahead : Nat}
    (c : Certificate world model steps invariant)
    (planner : Planner Memory State Action Shown lookahead) (horizon : Nat) (memory : Memory)
    {t : Nat} {s : State} (reached : Reachable world t s) (short : t + horizon + lookahead ≤ steps) :
    play planner world.step model horizon memory s =
      play planner world.step world.step horizon memory s := by
  induction horizon generalizing t s memory with
  | zero => rfl
  | succ left ih =>
    have same : (fun actions : {l : List Action // l.length ≤ lookahead} => imagine model s actions.val) =
        fun actions => imagine world.step s actions.val :=
      funext fun actions => imagine_eq c _ reached (by have := actions.property; omega)
    simp only [play, same]
    generalize planner memory s _ = choice
    cases moves : (world.step s choice.1).next with
    | none => rfl
    | some s' => exact congrArg _ (ih _ (.step _ reached moves) (by omega))

/-! ## The crossing lemma -/

section Crossing

variable {Length : Type} [Lean.Grind.IntModule Length] [LE Length] [LT Length]
  [Std.LawfulOrderLT Length] [Std.IsLinearOrder Length] [Lean.Grind.OrderedAdd Length]

/-- A band from `inner` to `outer` in some distance, which the mover never lands in, and whose
thickness is at least what one step can change that distance by. Lengths come from any ordered
group, such as the rationals or the reals. By the triangle inequality, `stride` holds for the
distance to a point, in any norm and dimension, when steps are no longer than `reach`. -/
structure Band (world : World State Action Shown) (distance : State → Length)
    (inner outer reach : Length) : Prop where
  thick : inner + reach ≤ outer
  avoids : ∀ t s, Reachable world t s → distance s < inner ∨ outer < distance s
  stride : ∀ t s a s', Reachable world t s → (world.step s a).next = some s' →
    distance s ≤ distance s' + reach ∧ distance s' ≤ distance s + reach

variable {distance : State → Length} {inner outer reach : Length}

/-- No actions lead from outside the band to its inside. -/
theorem never_enters (band : Band world distance inner outer reach)
    (outside : ∀ s, world.start s → outer < distance s) {t : Nat} {s : State}
    (reached : Reachable world t s) : outer < distance s := by
  induction reached with
  | start isStart => exact outside _ isStart
  | step a before moves ih =>
    have := band.thick
    have := band.avoids _ _ (.step a before moves)
    have := band.stride _ _ a _ before moves
    grind

/-- No actions lead from inside the band to its outside. -/
theorem never_leaves (band : Band world distance inner outer reach)
    (inside : ∀ s, world.start s → distance s < inner) {t : Nat} {s : State}
    (reached : Reachable world t s) : distance s < inner := by
  induction reached with
  | start isStart => exact inside _ isStart
  | step a before moves ih =>
    have := band.thick
    have := band.avoids _ _ (.step a before moves)
    have := band.stride _ _ a _ before moves
    grind

end Crossing

/-! ## The assumptions can be met

A walker on the whole numbers, who stays put rather than land on 3 or 4. The model also stops it
everywhere past them. The two differ at 7, and yet have a certificate for any number of steps. -/

def walker (stops : Nat → Bool) : Program Nat Bool Unit := fun s forward =>
  let landing := if forward then s + 1 else s - 1
  ⟨some (if stops landing then s else landing), ()⟩

def fenced : World Nat Bool Unit := ⟨(· = 0), walker fun x => 3 ≤ x && x ≤ 4⟩

theorem filled_is_certified (steps : Nat) :
    Certificate fenced (walker (3 ≤ ·)) steps fun _ s => s < 3 where
  starts := by simp [fenced]
  keeps := by simp only [fenced, walker]; grind
  agrees := by simp only [fenced, walker]; grind

theorem filled_is_wrong : (walker (3 ≤ ·) 7 true).next ≠ (fenced.step 7 true).next := by decide

end Ringfence
