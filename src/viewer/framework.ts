// The build makes this a file of its own, so that a broker whose sessions nobody watches never loads it.
export { default as websocket } from "@fastify/websocket";
export { fastify } from "fastify";
