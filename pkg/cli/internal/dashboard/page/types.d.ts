// Generated from view/types.go by: go test ./pkg/cli/internal/dashboard/view -update

export interface List {
  rollouts?: Summary[];
  note?: string;
}

export interface Summary {
  namespace: string;
  name: string;
  workload: string;
  strategy: string;
  situation: Situation;
  step: number;
  steps: number;
  desired: number;
  ready: number;
  updated: number;
}

export interface Situation {
  state: State;
  waiting: string;
  advice: string;
  needsPerson: boolean;
  until?: string;
  suggested?: Action[];
}

export type State = "Healthy" | "Progressing" | "Paused" | "Aborted" | "Degraded";

export interface Detail {
  summary: Summary;
  offers?: Offer[];
  steps?: Step[];
  pods?: Pod[];
  containers?: Container[];
  changes?: Change[];
  traffic: Traffic;
  checks?: Check[];
  budgets?: Budget[];
  warnings?: Warning[];
  analyses?: Analysis[];
  events?: Event[];
  revisions?: Revision[];
  gaps: Gaps;
}

export interface Gaps {
  pods?: string;
  changes?: string;
  zones?: string;
  budgets?: string;
  analyses?: string;
  events?: string;
}

export interface Step {
  title: string;
  detail?: string;
  mark: Mark;
}

export type Mark = "pending" | "running" | "waiting" | "passed" | "failed";

export interface Pod {
  name: string;
  member?: string;
  unit?: string;
  node?: string;
  zone?: string;
  revision: number;
  side: Side;
  health: Health;
  status: string;
  restarts?: number;
  role?: string;
  turn?: string;
  preview?: boolean;
  images?: string[];
  created: string;
}

export type Side = "stable" | "new" | "old";

export type Health = "ready" | "unready" | "stopping" | "failing";

export interface Container {
  name: string;
  image: string;
}

export interface Change {
  member: string;
  lines?: string[];
}

export interface Traffic {
  percent: number;
  explanation: string;
  services?: Service[];
}

export interface Service {
  name: string;
  role: string;
}

export interface Check {
  name: string;
  detail: string;
  mark: Mark;
}

export interface Budget {
  name: string;
  allowed: number;
  healthy: number;
  needed: number;
}

export interface Warning {
  reason: string;
  message: string;
}

export interface Analysis {
  name: string;
  phase: string;
  mark: Mark;
  message?: string;
  created: string;
  metrics?: Metric[];
}

export interface Metric {
  name: string;
  condition?: string;
  limit?: number;
  measurements?: Measurement[];
}

export interface Measurement {
  at: string;
  phase: string;
  mark: Mark;
  text: string;
  value?: number;
}

export interface Event {
  at: string;
  warning?: boolean;
  object: string;
  reason: string;
  message: string;
  count?: number;
}

export interface Revision {
  number: number;
  side: Side;
  images?: string[];
  pods: number;
  created?: string;
  restorable?: boolean;
}

export type Action = "promote" | "promote-full" | "abort" | "retry" | "pause" | "restart" | "set-image" | "undo";

export interface Offer {
  action: Action;
  refusal?: string;
}

export interface Request {
  action: Action;
  container?: string;
  image?: string;
  revision?: number;
  position?: string;
}

export interface Preview {
  position: string;
  effect: string;
  moves?: Move[];
  cautions?: string[];
  changes?: Change[];
  command: string;
}

export interface Move {
  title: string;
  pods?: string[];
  notes?: string[];
}

export interface Outcome {
  message: string;
}

export interface Problem {
  kind: ProblemKind;
  message: string;
}

export type ProblemKind = "unreachable" | "missing" | "forbidden" | "moved-on" | "refused";
