export interface QueueDefinition {
  name: string;
  lockSeconds: number;
  maxDeliveryCount: number;
}

export interface TopicDefinition {
  name: string;
  subscriptions: QueueDefinition[];
}

/** The entities of a Service Bus namespace. */
export interface Topology {
  queues: QueueDefinition[];
  topics: TopicDefinition[];
}
