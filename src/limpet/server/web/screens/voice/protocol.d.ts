/** The messages about voice, from docs/api.md. */
declare namespace Wire {
  type VoiceSource = "browser" | "microphone" | "terminal";
  type VoiceState = "loading" | "locked" | "waiting" | "listening" | "thinking" | "speaking" | "off";
  type VoiceEvent = { source: VoiceSource } & (
    | { type: "voice_state"; state: VoiceState }
    | { type: "voice_level"; level: number }
    | { type: "voice_transcript"; text: string; final: boolean }
    | { type: "voice_saying" | "voice_notification"; text: string }
    | { type: "voice_tool"; tool: string | null }
    | { type: "voice_asking"; approval: Approval | null }
    | { type: "voice_problem"; message: string }
  );

  interface Events extends Record<VoiceEvent["type"], VoiceEvent> {
    voice_play: { pcm: string };
    voice_hush: object;
  }

  interface Requests {
    start_voice: [{ session_id: string; wake: boolean }, { moved: boolean }];
    stop_voice: [object, object];
    voice_sound: [{ pcm: string; played: number; pressed: boolean; echo_cancelled: boolean }, object];
    unlock_voice: [{ source: VoiceSource; passphrase: string }, object];
    interrupt_voice: [{ source: VoiceSource }, object];
    get_voice: [object, { events: VoiceEvent[]; wake_phrase: string }];
  }
}

/** What an audio worklet finds around it. */
declare class AudioWorkletProcessor {
  port: MessagePort;
}
declare function registerProcessor(name: string, processor: typeof AudioWorkletProcessor): void;
